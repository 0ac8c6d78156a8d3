add_subdirectory(linpack)
add_subdirectory(collectives)
