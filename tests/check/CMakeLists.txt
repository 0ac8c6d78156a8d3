# Another test's load makes a healthy link as slow as the harmed one.
shakedown_test(check SOURCES check_test.cpp USES shakedown_check shakedown_test_support
  ALONE "*.AHealthyHost*:*.PlacesASlowLink:*.PassesThree*")
add_dependencies(shakedown_check_test shakedown_all_programs)

if(SHAKEDOWN_HAS_MPI)
  add_library(shakedown_meddler MODULE meddler.cpp)
  shakedown_configure(shakedown_meddler)
  target_link_libraries(shakedown_meddler PRIVATE MPI::MPI_CXX)
  set_target_properties(shakedown_meddler PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_dependencies(shakedown_check_test shakedown_meddler)
endif()
