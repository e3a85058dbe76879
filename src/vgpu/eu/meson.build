vgpu_src += files(
  'decode.c',
  'decode_operand.c',
  'faults.c',
  'format.c',
  'program.c',
  'registers.c',
  'rules.c',
  'validate.c',
)
