eu_decoder_src = files('decode.c', 'decode_operand.c', 'format.c', 'program.c', 'registers.c', 'rules.c', 'validate.c')
vgpu_src += eu_decoder_src + files(
  'check/checker.c',
  'check/order.c',
  'check/races.c',
  'check/sparse.c',
  'check/touches.c',
  'faults.c',
)

# Without the flag, a compiler expands floor() and the like into code that holds only when rounding to nearest.
interpreter = static_library('interpreter', files(
    'interp/arithmetic.c',
    'interp/branch.c',
    'interp/engine.c',
    'interp/floats.c',
    'interp/integer.c',
    'interp/operand.c',
    'interp/real.c',
    'interp/send.c',
    'interp/thread.c',
  ),
  c_args: '-frounding-math', dependencies: gen, pic: true)
