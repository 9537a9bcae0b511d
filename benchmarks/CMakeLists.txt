foreach(program floor load)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE usher_asio)
endforeach()
