add_subdirectory(linpack)
