shakedown_library(cpu_linalg SOURCES linalg.cpp strip.cpp USES shakedown_cpu shakedown::openblas)
