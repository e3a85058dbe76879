isa_loader_lib = static_library('isa_loader', files(
    'build.c',
    'cisa.c',
    'cisa_body.c',
    'compile.c',
    'dwarf_lines.c',
    'finalize.c',
    'includes.c',
    'options.c',
    'program.c',
    'yaml_reader.c',
    'zebin.c',
    'zeinfo.c',
    'zeinfo_args.c',
  ),
  dependencies: [gen, util, dependency('libelf'), dependency('yaml-0.1')], pic: true)
isa_loader = declare_dependency(link_with: isa_loader_lib, dependencies: [gen, util])

igc_helper_src = files('helper.c', 'helper_finalizer.c', 'helper_ocloc.c')
