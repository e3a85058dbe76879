subdir('lower')

cm_compiler_src = files(
  'back_end.c',
  'call_forms.c',
  'child.c',
  'clang.c',
  'container.c',
  'diagnostics.c',
  'explanations.c',
  'listing.c',
  'main.c',
  'memory.c',
  'options.c',
  'platform_build.c',
  'type_names.c',
  'workers.c',
)
