vgpu_src += files(
  'accumulator.c',
  'decode.c',
  'decode_operand.c',
  'disassemble.c',
  'execution_rules.c',
  'faults.c',
  'message_text.c',
  'program.c',
  'registers.c',
  'validate.c',
)
