foreach(sample kmeans stations sum wordcount)
  hmr_add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE hmr_warnings)
endforeach()
