/* Gives the calls that are plain functions what the builders have: an error in an op that one of
 * them builds names the call's file and line. Each macro is the function of its name, and nothing
 * more. */
#ifndef TFOPS_SOURCE_LINES_H
#define TFOPS_SOURCE_LINES_H

#include <tfops/buckets.h>
#include <tfops/constant.h>
#include <tfops/data.h>
#include <tfops/data_components.h>
#include <tfops/data_counts.h>
#include <tfops/data_folds.h>
#include <tfops/data_groups.h>
#include <tfops/data_iterator.h>
#include <tfops/data_mix.h>
#include <tfops/data_steps.h>
#include <tfops/embedding.h>
#include <tfops/example.h>
#include <tfops/feature_hash.h>
#include <tfops/flow.h>
#include <tfops/flow_array.h>
#include <tfops/function.h>
#include <tfops/gradients.h>
#include <tfops/graph.h>
#include <tfops/image.h>
#include <tfops/image_color.h>
#include <tfops/image_random.h>
#include <tfops/metric.h>
#include <tfops/model.h>
#include <tfops/nn.h>
#include <tfops/nn_activation.h>
#include <tfops/normalizer.h>
#include <tfops/optimizer.h>
#include <tfops/ragged.h>
#include <tfops/random.h>
#include <tfops/record.h>
#include <tfops/replicas.h>
#include <tfops/schedule.h>
#include <tfops/sequence_example.h>
#include <tfops/signal.h>
#include <tfops/sparse.h>
#include <tfops/table.h>
#include <tfops/trainer.h>
#include <tfops/value.h>
#include <tfops/var.h>
#include <tfops/vocabulary.h>
#include <tfops/xla.h>

#ifndef TFO_NO_SOURCE_LINES
#define tfo_scalar(scope, ...) tfo_scalar(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_tensors(scope, ...) tfo_data_tensors(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_slices(scope, ...) tfo_data_slices(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_range(scope, ...) tfo_data_range(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_files(scope, ...) tfo_data_files(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_generate(scope, ...) tfo_data_generate(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_adopt(scope, ...) tfo_data_adopt(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_iterator(scope, ...) tfo_data_iterator(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_pull(scope, ...) tfo_data_pull(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_filter(scope, ...) tfo_data_filter(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_take_while(scope, ...) tfo_data_take_while(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_return(scope, ...) tfo_data_return(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_flat_map(scope, ...) tfo_data_flat_map(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_unbatch(scope, ...) tfo_data_unbatch(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_repeat(scope, ...) tfo_data_repeat(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_take(scope, ...) tfo_data_take(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_skip(scope, ...) tfo_data_skip(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_shard(scope, ...) tfo_data_shard(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_zip(scope, ...) tfo_data_zip(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_concatenate(scope, ...) tfo_data_concatenate(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_cache(scope, ...) tfo_data_cache(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_prefetch(scope, ...) tfo_data_prefetch(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_with_names(scope, ...) tfo_data_with_names(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_select(scope, ...) tfo_data_select(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_get(scope, ...) tfo_data_get(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_get_sparse(scope, ...) tfo_data_get_sparse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_get_ragged(scope, ...) tfo_data_get_ragged(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_set(scope, ...) tfo_data_set(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_set_sparse(scope, ...) tfo_data_set_sparse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_set_ragged(scope, ...) tfo_data_set_ragged(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_drop(scope, ...) tfo_data_drop(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_named(scope, ...) tfo_data_named(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_nested(scope, ...) tfo_data_nested(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_range_computed(scope, ...) tfo_data_range_computed(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_repeat_computed(scope, ...) tfo_data_repeat_computed(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_take_computed(scope, ...) tfo_data_take_computed(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_skip_computed(scope, ...) tfo_data_skip_computed(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_shard_computed(scope, ...) tfo_data_shard_computed(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_scan(scope, ...) tfo_data_scan(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_scan_return(scope, ...) tfo_data_scan_return(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_reduce(scope, ...) tfo_data_reduce(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_cardinality(scope, ...) tfo_data_cardinality(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_group_by_reducer(scope, ...) \
  tfo_data_group_by_reducer(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_zip_all(scope, ...) tfo_data_zip_all(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_records(scope, ...) tfo_data_records(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_examples(scope, ...) tfo_data_examples(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_data_sequence_examples(scope, ...) \
  tfo_data_sequence_examples(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sequence_example_parse(scope, ...) \
  tfo_sequence_example_parse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_example_parse(scope, ...) tfo_example_parse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_embedding_new(scope, ...) tfo_embedding_new(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_embedding_lookup(scope, ...) tfo_embedding_lookup(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_embedding_gather(scope, ...) tfo_embedding_gather(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_embedding_read(scope, ...) tfo_embedding_read(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_buckets_new(scope, ...) tfo_buckets_new(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_buckets_lookup(scope, ...) tfo_buckets_lookup(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_buckets_edges(scope, ...) tfo_buckets_edges(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_feature_cross(scope, ...) tfo_feature_cross(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_feature_cross_sparse(scope, ...) tfo_feature_cross_sparse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_resize_with_crop_or_pad(scope, ...) \
  tfo_image_resize_with_crop_or_pad(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_crop_to_bounding_box(scope, ...) \
  tfo_image_crop_to_bounding_box(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_pad_to_bounding_box(scope, ...) \
  tfo_image_pad_to_bounding_box(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_central_crop(scope, ...) tfo_image_central_crop(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_flip_left_right(scope, ...) \
  tfo_image_flip_left_right(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_flip_up_down(scope, ...) tfo_image_flip_up_down(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_transpose(scope, ...) tfo_image_transpose(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_rot90(scope, ...) tfo_image_rot90(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_adjust_brightness(scope, ...) \
  tfo_image_adjust_brightness(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_adjust_contrast(scope, ...) \
  tfo_image_adjust_contrast(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_adjust_saturation(scope, ...) \
  tfo_image_adjust_saturation(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_adjust_hue(scope, ...) tfo_image_adjust_hue(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_adjust_jpeg_quality(scope, ...) \
  tfo_image_adjust_jpeg_quality(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_per_image_standardization(scope, ...) \
  tfo_image_per_image_standardization(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_rgb_to_grayscale(scope, ...) \
  tfo_image_rgb_to_grayscale(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_grayscale_to_rgb(scope, ...) \
  tfo_image_grayscale_to_rgb(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_rgb_to_yuv(scope, ...) tfo_image_rgb_to_yuv(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_yuv_to_rgb(scope, ...) tfo_image_yuv_to_rgb(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_rgb_to_yiq(scope, ...) tfo_image_rgb_to_yiq(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_yiq_to_rgb(scope, ...) tfo_image_yiq_to_rgb(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_flip_left_right(scope, ...) \
  tfo_image_random_flip_left_right(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_flip_up_down(scope, ...) \
  tfo_image_random_flip_up_down(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_crop(scope, ...) tfo_image_random_crop(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_brightness(scope, ...) \
  tfo_image_random_brightness(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_hue(scope, ...) tfo_image_random_hue(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_contrast(scope, ...) \
  tfo_image_random_contrast(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_saturation(scope, ...) \
  tfo_image_random_saturation(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_image_random_jpeg_quality(scope, ...) \
  tfo_image_random_jpeg_quality(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_normalizer_new(scope, ...) tfo_normalizer_new(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_normalizer_apply(scope, ...) tfo_normalizer_apply(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_normalizer_invert(scope, ...) tfo_normalizer_invert(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_normalizer_mean(scope, ...) tfo_normalizer_mean(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_normalizer_deviation(scope, ...) tfo_normalizer_deviation(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_signal_overlap_and_add(scope, ...) \
  tfo_signal_overlap_and_add(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_signal_inverse_stft_window(scope, ...) \
  tfo_signal_inverse_stft_window(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_signal_mfcc(scope, ...) tfo_signal_mfcc(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_table_new(scope, ...) tfo_table_new(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_table_from_data(scope, ...) tfo_table_from_data(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_table_lookup(scope, ...) tfo_table_lookup(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_vocabulary_lookup(scope, ...) tfo_vocabulary_lookup(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_vocabulary_invert(scope, ...) tfo_vocabulary_invert(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_vocabulary_tokens(scope, ...) tfo_vocabulary_tokens(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_cond(scope, ...) tfo_flow_cond(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_case(scope, ...) tfo_flow_case(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_size(scope, ...) tfo_flow_array_size(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_write(scope, ...) tfo_flow_array_write(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_read(scope, ...) tfo_flow_array_read(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_scatter(scope, ...) tfo_flow_array_scatter(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_gather(scope, ...) tfo_flow_array_gather(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_unstack(scope, ...) tfo_flow_array_unstack(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_stack(scope, ...) tfo_flow_array_stack(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_split(scope, ...) tfo_flow_array_split(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_flow_array_concat(scope, ...) tfo_flow_array_concat(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_function(scope, ...) tfo_function(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_function_return(scope, ...) tfo_function_return(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_function_from(scope, ...) tfo_function_from(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_function_call(scope, ...) tfo_function_call(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_function_call_xla(scope, ...) tfo_function_call_xla(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_gradients(scope, ...) tfo_gradients(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_metric_update(scope, ...) tfo_metric_update(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_metric_reset(scope, ...) tfo_metric_reset(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_model_apply(scope, ...) tfo_model_apply(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_embedding_logits(scope, ...) tfo_nn_embedding_logits(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_flatten(scope, ...) tfo_nn_flatten(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_relu6(scope, ...) tfo_nn_relu6(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_selu(scope, ...) tfo_nn_selu(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_silu(scope, ...) tfo_nn_silu(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_hard_silu(scope, ...) tfo_nn_hard_silu(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_mish(scope, ...) tfo_nn_mish(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_sigmoid(scope, ...) tfo_nn_sigmoid(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_hard_sigmoid(scope, ...) tfo_nn_hard_sigmoid(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_log_sigmoid(scope, ...) tfo_nn_log_sigmoid(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_tanh(scope, ...) tfo_nn_tanh(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_hard_tanh(scope, ...) tfo_nn_hard_tanh(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_softplus(scope, ...) tfo_nn_softplus(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_nn_softsign(scope, ...) tfo_nn_softsign(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_optimizer_apply(scope, ...) tfo_optimizer_apply(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_optimizer_swap_averages(scope, ...) \
  tfo_optimizer_swap_averages(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_optimizer_finalize(scope, ...) tfo_optimizer_finalize(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged(scope, ...) tfo_ragged(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_from_lengths(scope, ...) tfo_ragged_from_lengths(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_row_lengths(scope, ...) tfo_ragged_row_lengths(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_row_ids(scope, ...) tfo_ragged_row_ids(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_split_characters(scope, ...) \
  tfo_ragged_split_characters(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_from_sparse(scope, ...) tfo_ragged_from_sparse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_to_sparse(scope, ...) tfo_ragged_to_sparse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_serialize(scope, ...) tfo_ragged_serialize(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_ragged_deserialize(scope, ...) tfo_ragged_deserialize(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_schedule_warmup(scope, ...) tfo_schedule_warmup(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_schedule_piecewise(scope, ...) tfo_schedule_piecewise(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_replicate(scope, ...) tfo_replicate(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_replica_sum(scope, ...) tfo_replica_sum(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_replica_mean(scope, ...) tfo_replica_mean(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sparse(scope, ...) tfo_sparse(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sparse_from_dense(scope, ...) tfo_sparse_from_dense(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sparse_from_ids(scope, ...) tfo_sparse_from_ids(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sparse_serialize(scope, ...) tfo_sparse_serialize(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sparse_serialize_rows(scope, ...) \
  tfo_sparse_serialize_rows(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sparse_deserialize(scope, ...) tfo_sparse_deserialize(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_dim(scope, ...) tfo_dim(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sum_all(scope, ...) tfo_sum_all(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_mean_all(scope, ...) tfo_mean_all(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_scalar_like(scope, ...) tfo_scalar_like(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_add_scalar(scope, ...) tfo_add_scalar(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_sub_scalar(scope, ...) tfo_sub_scalar(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_mul_scalar(scope, ...) tfo_mul_scalar(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_div_scalar(scope, ...) tfo_div_scalar(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_pow_scalar(scope, ...) tfo_pow_scalar(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_var_pending_updates(scope, ...) tfo_var_pending_updates(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_random_seed(scope) tfo_random_seed(TFO_HERE_(scope))
#define tfo_trainer_loss(scope, ...) tfo_trainer_loss(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_trainer_metric(scope, ...) tfo_trainer_metric(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_var_read(scope, ...) tfo_var_read(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_var_gather(scope, ...) tfo_var_gather(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_var_assign(scope, ...) tfo_var_assign(TFO_HERE_(scope), __VA_ARGS__)
#define tfo_var_add(scope, ...) tfo_var_add(TFO_HERE_(scope), __VA_ARGS__)
#endif

#endif
