foreach name : plugin_names
  tests += {'name': 'plugins/' + name, 'sources': files(name + '.c'), 'dependencies': [shell, threads, dependency('dl')],
    'depends': [cmrt, plugins], 'c_args': ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
      '-DPLUGIN="@0@/src/plugins/cmrt.so"'.format(meson.project_build_root())]}
endforeach

if 'gstreamer' in plugin_names
  tests += {'name': 'plugins/gstreamer_playing', 'sources': files('gstreamer_playing.c'), 'dependencies': [shell, gstreamer],
    'depends': [cmrt, plugins], 'c_args': '-DSOURCE_DIR="@0@"'.format(meson.project_source_root())}
endif
