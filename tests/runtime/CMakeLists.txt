add_executable(shakedown-toy-cpu toy_worker.cpp)
shakedown_configure(shakedown-toy-cpu)
target_link_libraries(shakedown-toy-cpu PRIVATE shakedown_worker shakedown_cpu)
set_target_properties(shakedown-toy-cpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
