subdir('util')
subdir('gen')
subdir('isa_loader')
subdir('vgpu')
