# These are freestanding, and are built for GPUs too.
unit_device_src = files(
  'access.c',
  'atomic.c',
  'buffer.c',
  'decode.c',
  'media_block.c',
  'pixel.c',
  'sampler.c',
  'sampler_filter.c',
  'scaler.c',
  'send.c',
  'typed.c',
)
vgpu_src += unit_device_src + files('bind.c', 'fault.c')
