runtime_src += files(
  'caps.c',
  'device.c',
  'display.c',
)
