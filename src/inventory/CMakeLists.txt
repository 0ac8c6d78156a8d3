shakedown_library(inventory SOURCES gpus.cpp USES shakedown_base)
