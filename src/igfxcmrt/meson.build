# The stand-in for Intel's libigfxcmrt. It has a folder of its own, so that only a program that is pointed there takes it.
stand_in = []
have_stand_in = add_languages('cpp', native: false, required: get_option('igfxcmrt'))
if have_stand_in
  stand_in = shared_library('igfxcmrt', 'exports.cpp', 'vtables.cpp', soversion: 7,
    include_directories: private_inc, dependencies: [libcmrt_dep, libdrm_headers, libva_headers, threads],
    # The guards leave out x86intrin.h, which the headers bring in only for their callers.
    cpp_args: ['-D_X86INTRIN_H_INCLUDED', '-D__X86INTRIN_H'], override_options: 'cpp_std=c++20',
    gnu_symbol_visibility: 'inlineshidden', link_depends: 'exports.map',
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    install: true, install_dir: companion_dir / 'igfxcmrt', install_rpath: '$ORIGIN/../..')
endif
