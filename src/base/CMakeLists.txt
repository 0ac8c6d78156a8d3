# fmt is compiled in, so that a program copied out alone needs no libfmt.
shakedown_library(base SOURCES error.cpp format.cpp host.cpp units.cpp USES fmt::fmt-header-only Threads::Threads)
