runtime_src += files(
  'caps.c',
  'device.c',
  'va_display.c',
)
