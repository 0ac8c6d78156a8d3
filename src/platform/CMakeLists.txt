shakedown_library(platform SOURCES world.cpp USES shakedown_base)
