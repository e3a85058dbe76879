foreach name : ['caches', 'order', 'commands', 'every_bit', 'flush_rules', 'mi_commands', 'offload', 'run_ahead']
  tests += {'name': 'cs/' + name, 'sources': files(name + '.c'), 'dependencies': vgpu}
endforeach
tests += {'name': 'cs/progress', 'sources': files('progress.c'), 'dependencies': shell, 'depends': cmrt,
  'c_args': '-DSOURCE_DIR="@0@"'.format(meson.current_source_dir())}
