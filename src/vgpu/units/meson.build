vme_src = files(
  'vme/costs.c',
  'vme/distortion.c',
  'vme/intra.c',
  'vme/intra_modes.c',
  'vme/message.c',
  'vme/partitions.c',
  'vme/picture.c',
  'vme/prediction.c',
  'vme/refine.c',
  'vme/search.c',
  'vme/shape_decision.c',
  'vme/skip.c',
)

# These are freestanding, and are built for GPUs too.
unit_device_src = files(
  'access.c',
  'analytics.c',
  'atomic.c',
  'avs.c',
  'buffer.c',
  'decode.c',
  'direct_write.c',
  'ief.c',
  'media_block.c',
  'pixel.c',
  'sampler.c',
  'sampler_filter.c',
  'sampler_lod.c',
  'scaler.c',
  'send.c',
  'typed.c',
) + vme_src
vgpu_src += unit_device_src + files('bind.c', 'bind_sampler.c', 'fault.c')
