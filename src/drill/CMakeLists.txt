shakedown_library(drill SOURCES damage.cpp drill.cpp injector.cpp linalg.cpp USES shakedown_platform)
