subdir('util')
subdir('gen')
subdir('vgpu')
