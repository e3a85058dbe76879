vgpu_src += files('decode.c', 'format.c', 'program.c', 'registers.c', 'rules.c', 'validate.c')
