shakedown_library(linpack
  SOURCES elimination.cpp grid.cpp panel.cpp row_exchange.cpp row_plan.cpp schedule.cpp solver.cpp
          substitution.cpp workspace.cpp
  USES shakedown_platform)
