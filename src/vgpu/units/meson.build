vgpu_src += files()
