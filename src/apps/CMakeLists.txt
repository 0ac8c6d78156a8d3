shakedown_library(programs SOURCES programs.cpp USES shakedown_base)
shakedown_library(worker
  SOURCES worker.cpp worker_job.cpp worker_options.cpp worker_ranks.cpp
  USES shakedown_drill shakedown_programs shakedown_record shakedown_world CLI11::CLI11)
shakedown_program(shakedown
  SOURCES front_info.cpp front_main.cpp
  USES shakedown_inventory shakedown_programs shakedown_version)
