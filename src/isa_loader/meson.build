isa_loader_lib = static_library('isa_loader', files(
    'cisa.c',
    'cisa_body.c',
    'program.c',
  ),
  dependencies: [gen, util], pic: true)
isa_loader = declare_dependency(link_with: isa_loader_lib, dependencies: [gen, util])
