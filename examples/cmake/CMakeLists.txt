cmake_minimum_required(VERSION 3.13)
project(signer CXX)

find_package(asmloom_mldsa 0.1 REQUIRED)

add_executable(signer main.cpp)
target_compile_features(signer PRIVATE cxx_std_11)
# Or asmloom_mldsa::static, or asmloom_mldsa::shared.
target_link_libraries(signer PRIVATE asmloom_mldsa::asmloom_mldsa)
