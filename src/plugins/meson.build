plugins = []
plugin_rpath = '$ORIGIN/..'

if cc.has_header('frei0r.h', required: get_option('frei0r'))
  plugins += shared_module('cmrt', 'frei0r.c', name_prefix: '', dependencies: filter,
    install: true, install_dir: get_option('libdir') / 'frei0r-1', install_rpath: plugin_rpath)
endif
