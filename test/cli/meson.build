foreach name : ['commands', 'denoise']
  tests += {'name': 'cli/' + name, 'sources': files(name + '.c'),
    'dependencies': [cisa_writer, corpus, shell], 'depends': cmrt}
endforeach
tests += {'name': 'cli/install', 'sources': files('install.c'), 'dependencies': [shell, util],
  'depends': [cmrt, install_scripts], 'c_args': '-DSOURCE_DIR="@0@"'.format(meson.project_source_root())}
