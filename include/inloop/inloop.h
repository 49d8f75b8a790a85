/* Loading a model and calling it, from C and from any language that can call C. No function throws. */
#ifndef INLOOP_INLOOP_H
#define INLOOP_INLOOP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef struct inloop_model inloop_model;
/* A function that returns one has failed, and one that returns NULL has not. */
typedef struct inloop_error inloop_error;

/* Numbered as in ONNX. */
enum {
  INLOOP_FLOAT32 = 1,
  INLOOP_UINT8 = 2,
  INLOOP_INT8 = 3,
  INLOOP_UINT16 = 4,
  INLOOP_INT16 = 5,
  INLOOP_INT32 = 6,
  INLOOP_INT64 = 7,
  INLOOP_BOOL = 9,
  INLOOP_FLOAT16 = 10,
  INLOOP_FLOAT64 = 11,
  INLOOP_UINT32 = 12,
  INLOOP_UINT64 = 13
};

/* Row-major values of the model's own type. One that has a single axis takes its real shape from the model. */
typedef struct inloop_tensor {
  void* data; /* Only read, for an input. */
  int32_t type;
  int32_t rank;
  const int64_t* shape;
} inloop_tensor;

/* One of a model's inputs or outputs. It lasts as long as the model. */
typedef struct inloop_value {
  const char* name;
  int32_t type;
  int32_t rank;         /* -1 if the file does not say. */
  const int64_t* shape; /* -1 for a length that each call chooses. */
} inloop_value;
/* NOLINTEND(modernize-use-using) */

/* `options` is NULL, or a JSON object such as {"precision": "fast"}. On failure, *model is NULL. */
inloop_error* inloop_load(const char* path, const char* options, inloop_model** model);
void inloop_free(inloop_model* model);

/* Each returns an array, and sets its length. */
const inloop_value* inloop_inputs(const inloop_model* model, size_t* count);
const inloop_value* inloop_outputs(const inloop_model* model, size_t* count);

/* Takes all the inputs and outputs, in the model's order. Any number of threads may call it at once, and none waits for
   another. After an error, the model is still usable. */
inloop_error* inloop_run(const inloop_model* model, const inloop_tensor* inputs, size_t input_count,
                         const inloop_tensor* outputs, size_t output_count);

/* UTF-8, which lasts as long as the error. */
const char* inloop_error_message(const inloop_error* error);
void inloop_error_free(inloop_error* error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
