shakedown_library(record
  SOURCES collective_result.cpp document.cpp file.cpp judge.cpp keeper.cpp linpack_result.cpp tuning.cpp
  USES shakedown_base shakedown_version nlohmann_json::nlohmann_json)
