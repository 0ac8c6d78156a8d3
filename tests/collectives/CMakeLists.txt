shakedown_test(collectives LABELS threads
  SOURCES gin_test.cpp input_test.cpp recipe_test.cpp wrong_data_test.cpp
  USES shakedown_collectives shakedown_cpu shakedown_world)

shakedown_test(collectives_program
  SOURCES comm_ops_test.cpp files_test.cpp flags_test.cpp table_test.cpp
  USES shakedown_test_support)
add_dependencies(shakedown_collectives_program_test shakedown shakedown-coll-cpu)

if(SHAKEDOWN_HAS_CUDA)
  shakedown_test(collectives_gpu LABELS gpu
    SOURCES gpu_kernels_test.cpp gpu_program_test.cpp
    USES shakedown_collectives shakedown_cpu shakedown_gpu shakedown_test_support)
  add_dependencies(shakedown_collectives_program_test shakedown-coll-cuda)
  add_dependencies(shakedown_collectives_gpu_test shakedown-coll-cuda)
endif()
