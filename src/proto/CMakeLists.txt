file(GLOB protos CONFIGURE_DEPENDS *.proto)
tfops_proto_library(tfops_proto ${protos})
