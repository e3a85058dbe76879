plugins = []
plugin_names = []
plugin_deps = declare_dependency(sources: files('chain.c'), dependencies: [client, libcmrt_video_dep, threads])

if cc.has_header('frei0r.h', required: get_option('frei0r'))
  plugin_names += 'frei0r'
  # frei0r's hosts look in lib, whatever the system's folder for libraries is.
  plugins += shared_module('cmrt', 'frei0r.c', name_prefix: '', dependencies: plugin_deps,
    install: true, install_dir: 'lib/frei0r-1', install_rpath: '$ORIGIN/../..' / get_option('libdir'))
endif

# The va library, which promises no stable API, is public from 1.22 on.
gstreamer = []
foreach part : ['allocators', 'base', 'va', 'video']
  gstreamer += dependency('gstreamer-@0@-1.0'.format(part), version: '>= 1.22',
    required: get_option('gstreamer'), include_type: 'system', disabler: true)
endforeach
gstreamer_plugin = shared_module('gstcmrt', 'gstreamer/caps.c', 'gstreamer/element.c', 'gstreamer/format.c',
  'gstreamer/input_pad.c', 'gstreamer/memory.c', 'gstreamer/session.c',
  c_args: ['-DGST_USE_UNSTABLE_API', '-DCMRT_VERSION="@0@"'.format(meson.project_version())],
  dependencies: [plugin_deps, gstreamer, libdrm.partial_dependency(compile_args: true, includes: true)],
  install: true, install_dir: get_option('libdir') / 'gstreamer-1.0', install_rpath: '$ORIGIN/..')
if not is_disabler(gstreamer_plugin)
  plugins += gstreamer_plugin
  plugin_names += 'gstreamer'
endif
