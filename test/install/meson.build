tests += {'name': 'install/prefix', 'sources': files('prefix.c'), 'dependencies': [corpus, shell],
  'c_args': [program_args, '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
    '-DHAVE_STAND_IN=@0@'.format(have_stand_in.to_int())],
  'depends': [cmrt, plugins, stand_in]}
