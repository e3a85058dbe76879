spirv_src = files(
  'bounds.c',
  'images.c',
  'instrument.c',
  'module.c',
  'probes.c',
  'survey.c',
  'unwritten.c',
)
