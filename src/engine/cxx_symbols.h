/* The engine's C++ functions that tfops relies on. cmake/engine_probe.c checks each of them. */
#ifndef ENGINE_CXX_SYMBOLS_H
#define ENGINE_CXX_SYMBOLS_H

#define SYMBOL_ONEDNN_IS_ON "_ZN10tensorflow12IsMKLEnabledEv"
#define SYMBOL_SNAPPY_LENGTH "_ZN3tsl4port28Snappy_GetUncompressedLengthEPKcmPm"
#define SYMBOL_SNAPPY_EXPAND "_ZN3tsl4port17Snappy_UncompressEPKcmPc"
#define SYMBOL_REGISTER_FILESYSTEM                                              \
  "_ZN10tensorflow23filesystem_registration28RegisterFilesystemPluginImplEPK23" \
  "TF_FilesystemPluginInfo"
#define SYMBOL_GET_NEXT                                                                      \
  "_ZN10tensorflow4data19DatasetBaseIterator7GetNextEPNS0_15IteratorContextEPSt6vectorINS_6" \
  "TensorESaIS5_EEPb"
#define SYMBOL_TENSOR_DATA "_ZNK10tensorflow6Tensor4dataEv"
#define SYMBOL_TENSOR_BYTES "_ZNK10tensorflow6Tensor10TotalBytesEv"
#define SYMBOL_COPY_ROW "_ZN10tensorflow10batch_util18CopySliceToElementERKNS_6TensorEPS1_l"
#define SYMBOL_MOVE_ROW "_ZN10tensorflow10batch_util23MaybeMoveSliceToElementEPNS_6TensorES2_l"

/* TensorFlow's own logger. Engines that log through Abseil alone have none of the three. */
#define SYMBOL_GET_LOG_SINKS "_ZN3tsl13TFGetLogSinksEv"
#define SYMBOL_ADD_LOG_SINK "_ZN3tsl12TFAddLogSinkEPNS_9TFLogSinkE"
#define SYMBOL_REMOVE_LOG_SINK "_ZN3tsl15TFRemoveLogSinkEPNS_9TFLogSinkE"

/* Abseil's symbols carry the date of its release, so an engine has one of these. */
#define SYMBOL_LOG_LEVEL(date) "_ZN4absl12lts_" #date "14SetMinLogLevelENS0_18LogSeverityAtLeastE"
#define SYMBOLS_LOG_LEVEL                                                                 \
  SYMBOL_LOG_LEVEL(20230125), SYMBOL_LOG_LEVEL(20230802), SYMBOL_LOG_LEVEL(20240116),     \
      SYMBOL_LOG_LEVEL(20240722), SYMBOL_LOG_LEVEL(20250127), SYMBOL_LOG_LEVEL(20250512), \
      SYMBOL_LOG_LEVEL(20250814), SYMBOL_LOG_LEVEL(20260107), SYMBOL_LOG_LEVEL(20260526)

#endif
