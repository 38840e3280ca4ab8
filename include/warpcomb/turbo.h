/* LTE turbo coding for radio stacks in C. turbo.hpp has the conventions and the limits.
 *
 * A bit is one byte, 0 or 1, unless it is packed: eight to a byte, the first highest. A positive
 * soft bit means 0. A frame is d0, d1 and d2, each K + 4 long. A handle serves one call at a time,
 * and every call but a submission returns when its work is complete. */
#ifndef WARPCOMB_TURBO_H
#define WARPCOMB_TURBO_H

#include <stddef.h>
#include <stdint.h>

#include "warpcomb/export.h"

WARPCOMB_BEGIN_EXPORTS
#ifdef __cplusplus
extern "C" {
#endif

typedef struct warpcomb_turbo warpcomb_turbo;

typedef enum {
  WARPCOMB_OK = 0,
  WARPCOMB_CRC_FAILED = 1,
  WARPCOMB_ERROR = 2 /**< warpcomb_turbo_error() names the cause. */
} warpcomb_result;

typedef enum {
  WARPCOMB_INT8,
  WARPCOMB_INT16,
  WARPCOMB_FLOAT32,
  WARPCOMB_HARD,   /**< Hard decisions: bytes that are 0 or 1. */
  WARPCOMB_SYMBOLS /**< For a subframe: equalised symbols of mean energy 1, each two floats. */
} warpcomb_soft_type;
typedef enum { WARPCOMB_CRC_NONE, WARPCOMB_CRC24A, WARPCOMB_CRC24B } warpcomb_crc;

/** Zero is the default of every field. */
typedef struct {
  const char* device;  /**< "auto", "cpu", "cuda" or "cuda:N". */
  void* cuda_stream;   /**< A cudaStream_t for all kernels. */
  int arrays_on_gpu;   /**< Every array but the status is in that GPU's memory. */
  unsigned threads;    /**< By default every core. */
  unsigned iterations; /**< By default 6. */
  int positive_is_one; /**< The opposite sign. */
  int triplets;        /**< A frame is d0[0], d1[0], d2[0], d0[1], and so on. */
  int surely_soft;     /**< Do not refuse soft bits that look like bits or probabilities. */
  int no_second_try;   /**< Keep the first try's result, for a bounded time. */
  int log_map;         /**< Give each block that has not passed a CRC a second try, by Log-MAP. */
  float llr_unit; /**< For that: the soft bit that is a log-likelihood ratio of 1; by default 1. */
} warpcomb_turbo_options;

typedef struct {
  uint8_t iterations;
  uint8_t passed; /**< It has a CRC, and that holds. */
} warpcomb_turbo_status;

typedef struct {
  uint32_t payload_bits; /**< A. */
  uint32_t coded_bits;   /**< G. */
  uint32_t qm;
  uint32_t layers; /**< 0 is 1. */
  uint32_t rv;
  uint32_t soft_buffer; /**< NIR; 0 is unlimited. */
} warpcomb_turbo_transmission;

/** The message of this thread's latest failure. */
const char* warpcomb_turbo_error(void);

/** `options` may be NULL. Returns NULL on failure. */
warpcomb_turbo* warpcomb_turbo_create(const warpcomb_turbo_options* options);
void warpcomb_turbo_destroy(warpcomb_turbo* turbo);

/** Unpacked bits, in the caller's buffers -------------------------------------------------------
 */

/** `count` code blocks of `k` bits, and as many frames of 3 * k + 12. `status` may be NULL. */
warpcomb_result warpcomb_turbo_encode_blocks(warpcomb_turbo* turbo, const uint8_t* bits, uint32_t k,
                                             size_t count, uint8_t* frames);
warpcomb_result warpcomb_turbo_decode_blocks(warpcomb_turbo* turbo, const void* frames,
                                             warpcomb_soft_type type, uint32_t k, size_t count,
                                             warpcomb_crc crc, uint8_t* bits,
                                             warpcomb_turbo_status* status);

/** The floats in a transport block's HARQ buffer, or 0 on failure. Zero them for each new block. */
size_t warpcomb_turbo_buffer_size(uint32_t payload_bits);

warpcomb_result warpcomb_turbo_encode(warpcomb_turbo* turbo,
                                      const warpcomb_turbo_transmission* transmission,
                                      const uint8_t* payload, uint8_t* coded);
/** Adds G soft bits to `buffer`, and decodes the code blocks that have not passed yet. `payload` is
 * right only if the result is WARPCOMB_OK. `status` may be NULL. */
warpcomb_result warpcomb_turbo_receive(warpcomb_turbo* turbo,
                                       const warpcomb_turbo_transmission* transmission,
                                       const void* received, warpcomb_soft_type type, float* buffer,
                                       uint8_t* payload, warpcomb_turbo_status* status);

/** Subframes, through HARQ processes: as in turbo_receiver.hpp ----------------------------------
 */

/** What has been received of one transport block. It may be used with any handle. */
typedef struct warpcomb_turbo_process warpcomb_turbo_process;

/** Returns NULL on failure. */
warpcomb_turbo_process* warpcomb_turbo_process_create(void);
void warpcomb_turbo_process_destroy(warpcomb_turbo_process* process);
/** After the latest reception. */
warpcomb_turbo_status warpcomb_turbo_process_status(const warpcomb_turbo_process* process);
/** Returns how many code blocks there are, and writes the status of the first `room`. */
size_t warpcomb_turbo_process_code_blocks(const warpcomb_turbo_process* process,
                                          warpcomb_turbo_status* status, size_t room);

typedef struct {
  warpcomb_turbo_process* process;
  warpcomb_turbo_transmission transmission;
  const void* received; /**< G soft bits, or G / Qm symbols. */
  warpcomb_soft_type type;
  uint8_t* payload; /**< Gets A packed bits, which are right only if the process has passed. */
  int new_data;     /**< The new-data indicator has toggled. After a pass, any reception is new. */
  int scrambled;    /**< What was received is still scrambled, by the sequence of c_init. */
  uint32_t c_init;
  float noise_variance;         /**< Of symbols: N0; 0 is 1. */
  const float* noise_variances; /**< Unless NULL, one for each symbol, in place of that. */
} warpcomb_turbo_reception;

/** Takes transport blocks of any sizes. The result is WARPCOMB_OK if all have passed. If one is
 * refused, no process changes. */
warpcomb_result warpcomb_turbo_receive_subframe(warpcomb_turbo* turbo,
                                                const warpcomb_turbo_reception* receptions,
                                                size_t count);
/** The same, but it returns at once, and warpcomb_turbo_wait() gives the result. Until then the
 * handle, the processes and the arrays are in use; the list is not. */
warpcomb_result warpcomb_turbo_submit_subframe(warpcomb_turbo* turbo,
                                               const warpcomb_turbo_reception* receptions,
                                               size_t count);
/** Whether warpcomb_turbo_wait() would return at once. */
int warpcomb_turbo_is_done(const warpcomb_turbo* turbo);
warpcomb_result warpcomb_turbo_wait(warpcomb_turbo* turbo);

/** Single code blocks, packed and in host memory ------------------------------------------------
 */

typedef enum {
  WARPCOMB_STREAMS,     /**< 3K + 12 values: d0, then d1, then d2. */
  WARPCOMB_TRIPLETS,    /**< d0[0], d1[0], d2[0], d0[1], and so on, as OpenAirInterface has them. */
  WARPCOMB_CIRCULAR,    /**< The circular buffer with its NULLs, as bbdev has it: Kw values. */
  WARPCOMB_RATE_MATCHED /**< The E values that were sent. */
} warpcomb_turbo_format;

typedef struct {
  uint32_t k;
  warpcomb_crc crc;
  uint32_t filler; /**< F: its first bits are known to be 0. */
  warpcomb_turbo_format format;
  uint32_t coded_bits; /**< These three are for WARPCOMB_RATE_MATCHED: E, */
  uint32_t rv;
  uint32_t soft_buffer; /**< and Ncb, where 0 is the whole circular buffer. */
} warpcomb_turbo_code_block;

/** How many coded values it has, or 0 on failure. */
size_t warpcomb_turbo_coded_size(const warpcomb_turbo_code_block* block);

/** Takes K packed bits, less the 24 of any CRC, which it adds. Writes packed bits; a NULL is 0. */
warpcomb_result warpcomb_turbo_encode_code_block(warpcomb_turbo* turbo,
                                                 const warpcomb_turbo_code_block* block,
                                                 const uint8_t* bytes, uint8_t* coded);

typedef struct {
  warpcomb_turbo_code_block block;
  const void* received; /**< Those at NULLs and filler are ignored. */
  warpcomb_soft_type type;
  uint8_t* bytes; /**< Gets all K bits, packed. */
  float* soft; /**< Unless NULL, gets their K a-posteriori values, in the input's sign and units. */
} warpcomb_turbo_code_block_reception;

/** Takes blocks of any sizes and formats. The result is WARPCOMB_OK unless a CRC fails. `status`
 * may be NULL. */
warpcomb_result warpcomb_turbo_decode_code_blocks(
    warpcomb_turbo* turbo, const warpcomb_turbo_code_block_reception* receptions, size_t count,
    warpcomb_turbo_status* status);

#ifdef __cplusplus
}
#endif
WARPCOMB_END_EXPORTS

#endif
