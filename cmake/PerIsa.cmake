# Compiles a source once for each instruction set, in the namespace that EPICYCLE_ISA names.
#
# Each copy instantiates inline functions that the rest of the library has too. The linker would
# keep one copy of each, and could pick the AVX-512 one for everybody. So in the copies for wider
# instruction sets, every symbol is made local except the functions named exported_*.
function(epicycle_add_per_isa target source)
  set(flags_baseline "")
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)
  set(isas baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND isas avx2 avx512)
  endif()

  string(MAKE_C_IDENTIFIER ${source} stem)
  foreach(isa IN LISTS isas)
    set(name ${stem}_${isa})
    add_library(${name} OBJECT ${source})
    target_link_libraries(${name} PRIVATE epicycle_internal)
    target_compile_definitions(${name} PRIVATE EPICYCLE_ISA=${isa})
    # None of these lets the compiler reorder a sum, which the phase arithmetic depends on.
    target_compile_options(${name} PRIVATE ${flags_${isa}}
      -ffp-contract=fast -fno-math-errno -fno-signed-zeros -fno-trapping-math)
    # GCC 12 can write an address in a loop as an offset from null, take that for a crash, and then
    # drop the function's stores. The NUFFT's narrowest window on AVX2 meets this.
    target_compile_options(${name} PRIVATE -fno-delete-null-pointer-checks)
    # objcopy cannot make GCC's "unique" symbols local, and a build that is not optimised has them.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
    set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    if(isa STREQUAL "baseline")
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}>)
    else()
      set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
      add_custom_command(OUTPUT ${sealed}
        COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --wildcard --keep-global-symbol=*exported_*
                $<TARGET_OBJECTS:${name}> ${sealed}
        DEPENDS ${name} $<TARGET_OBJECTS:${name}>
        VERBATIM)
      target_sources(${target} PRIVATE ${sealed})
    endif()
  endforeach()
endfunction()
