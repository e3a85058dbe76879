node_src = files('device.c', 'kernels.c', 'libc.c', 'path.c', 'va.c')
node_tree = declare_dependency(sources: files('tree.c'), dependencies: gen)

# On a 64-bit host these are other names of the same functions.
node_aliases = []
foreach name : ['open', 'openat', 'fopen', 'scandir', 'stat', 'lstat', 'fstat', 'fstatat', 'mmap']
  node_aliases += '-Wl,--defsym=@0@64=@0@'.format(name)
endforeach
node_aliases += ['-Wl,--defsym=__open64_2=__open_2', '-Wl,--defsym=__openat64_2=__openat_2']
