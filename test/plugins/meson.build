foreach name : plugin_names
  tests += {'name': 'plugins/' + name, 'sources': files(name + '.c'), 'dependencies': [shell, threads, dependency('dl')],
    'depends': [cmrt, plugins], 'c_args': ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
      '-DPLUGIN="@0@/src/plugins/cmrt.so"'.format(meson.project_build_root())]}
endforeach
