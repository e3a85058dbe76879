# Each folder adds its files.
vgpu_src = []
subdir('units')
subdir('eu')
subdir('jit')
subdir('cs')
subdir('i915')
