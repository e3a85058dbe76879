cm_lower_src = files(
  'addressed.c',
  'at_end.c',
  'builtins.c',
  'entry.c',
  'float_control.c',
  'intrinsic.c',
  'ir.c',
  'llvm14.c',
  'lower.c',
  'print.c',
  'references.c',
  'region.c',
  'region_faults.c',
  'report.c',
  'selects.c',
  'signature.c',
  'signedness.c',
  'simd_blocks.c',
  'variables.c',
)
# Its program runs beside Intel's compiler, which the sanitizers refuse.
cm_lower_lib = static_library('cm_lower', cm_lower_src, include_directories: private_inc,
  override_options: ['b_sanitize=none'])
