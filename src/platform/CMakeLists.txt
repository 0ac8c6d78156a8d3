shakedown_library(platform SOURCES intercept.cpp world.cpp USES shakedown_base)
