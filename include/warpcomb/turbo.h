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

/** A handle, which owns the threads, any GPU and the decoder's settings.
 *
 * Beside the causes that it lists, every call that returns a warpcomb_result gives WARPCOMB_ERROR
 * if the handle or an array that it needs is NULL, if an enumeration has an unknown value, if a
 * submitted subframe has not been waited for, or if memory runs out or a GPU fails.
 */
typedef struct warpcomb_turbo warpcomb_turbo;

/** How a call ended. */
typedef enum {
  WARPCOMB_OK = 0,
  WARPCOMB_CRC_FAILED = 1,
  WARPCOMB_ERROR = 2 /**< warpcomb_turbo_error() names the cause. */
} warpcomb_result;

/** The type of received values. */
typedef enum {
  WARPCOMB_INT8,
  WARPCOMB_INT16,
  WARPCOMB_FLOAT32,
  WARPCOMB_HARD,   /**< Hard decisions: bytes that are 0 or 1. */
  WARPCOMB_SYMBOLS /**< For a subframe: equalised symbols of mean energy 1, each two floats. */
} warpcomb_soft_type;
/** The CRC that ends a code block. */
typedef enum { WARPCOMB_CRC_NONE, WARPCOMB_CRC24A, WARPCOMB_CRC24B } warpcomb_crc;

/** The settings of a handle. Zero is the default of every field. */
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

/** How the decoding of a block ended. */
typedef struct {
  uint8_t iterations;
  uint8_t passed; /**< It has a CRC, and that holds. */
} warpcomb_turbo_status;

/** How a transport block is sent once. */
typedef struct {
  uint32_t payload_bits; /**< A. */
  uint32_t coded_bits;   /**< G. */
  uint32_t qm;           /**< Bits in a symbol: 1, 2, 4, 6, 8 or 10. */
  uint32_t layers;       /**< 0 is 1. */
  uint32_t rv;           /**< The redundancy version, 0 to 3. */
  uint32_t soft_buffer;  /**< NIR; 0 is unlimited. */
} warpcomb_turbo_transmission;

/** Names the cause of this thread's latest failure.
 * @return Its message, or "" if there was none. The thread's next failure overwrites it.
 */
const char* warpcomb_turbo_error(void);

/** Makes a handle.
 * @param options The settings, or NULL for the defaults.
 * @return The handle; or NULL if the device is unknown or cannot be used, or a setting is out of
 *   range.
 */
warpcomb_turbo* warpcomb_turbo_create(const warpcomb_turbo_options* options);

/** Frees a handle, after waiting for any submitted subframe.
 * @param turbo The handle, or NULL.
 */
void warpcomb_turbo_destroy(warpcomb_turbo* turbo);

/* Unpacked bits, in the caller's buffers ------------------------------------------------------- */

/** Encodes code blocks of one size.
 * @param turbo The handle.
 * @param bits `count` blocks of `k` bits, end to end.
 * @param k K, one of the 188 legal sizes.
 * @param count The number of blocks.
 * @param[out] frames `count` frames of 3 * k + 12 bits.
 * @return WARPCOMB_OK; or WARPCOMB_ERROR if `k` is not legal, or a byte is not 0 or 1.
 */
warpcomb_result warpcomb_turbo_encode_blocks(warpcomb_turbo* turbo, const uint8_t* bits, uint32_t k,
                                             size_t count, uint8_t* frames);

/** Decodes code blocks of one size.
 * @param turbo The handle.
 * @param frames `count` frames of 3 * k + 12 soft bits, end to end.
 * @param type Their type: any but WARPCOMB_SYMBOLS.
 * @param k K, one of the 188 legal sizes.
 * @param count The number of blocks.
 * @param crc What the last 24 bits of each block are.
 * @param[out] bits `count` blocks of `k` bits.
 * @param[out] status One for each block, in host memory; or NULL.
 * @return WARPCOMB_OK, or WARPCOMB_CRC_FAILED if any block's CRC fails. WARPCOMB_ERROR if `k` is
 *   not legal, or the soft bits hold NaN or look like bits or probabilities.
 */
warpcomb_result warpcomb_turbo_decode_blocks(warpcomb_turbo* turbo, const void* frames,
                                             warpcomb_soft_type type, uint32_t k, size_t count,
                                             warpcomb_crc crc, uint8_t* bits,
                                             warpcomb_turbo_status* status);

/** Gives the size of a transport block's HARQ buffer. Zero the buffer for each new block.
 * @param payload_bits A, from 1 to 2^24.
 * @return The number of floats, or 0 if A is out of range.
 */
size_t warpcomb_turbo_buffer_size(uint32_t payload_bits);

/** Encodes a transport block, through the whole chain.
 * @param turbo The handle.
 * @param transmission Its sizes and redundancy version.
 * @param payload A bits.
 * @param[out] coded G bits.
 * @return WARPCOMB_OK; or WARPCOMB_ERROR if the transmission is NULL or not legal, or a byte is
 *   not 0 or 1.
 */
warpcomb_result warpcomb_turbo_encode(warpcomb_turbo* turbo,
                                      const warpcomb_turbo_transmission* transmission,
                                      const uint8_t* payload, uint8_t* coded);

/** Adds a transmission to a HARQ buffer, and decodes the code blocks that have not passed yet.
 * @param turbo The handle.
 * @param transmission Its sizes and redundancy version.
 * @param received G soft bits.
 * @param type Their type: any but WARPCOMB_SYMBOLS.
 * @param[in,out] buffer warpcomb_turbo_buffer_size() floats, which are zeros before a block's
 *   first transmission.
 * @param[out] payload A bits, which are right only if the result is WARPCOMB_OK.
 * @param[out] status The transport block's, in host memory; or NULL.
 * @return WARPCOMB_OK if every CRC holds, or else WARPCOMB_CRC_FAILED. WARPCOMB_ERROR if the
 *   transmission is NULL or not legal, or the soft bits hold NaN or look like bits or
 *   probabilities.
 */
warpcomb_result warpcomb_turbo_receive(warpcomb_turbo* turbo,
                                       const warpcomb_turbo_transmission* transmission,
                                       const void* received, warpcomb_soft_type type, float* buffer,
                                       uint8_t* payload, warpcomb_turbo_status* status);

/* Subframes, through HARQ processes: as in turbo_receiver.hpp ---------------------------------- */

/** What has been received of one transport block. It may be used with any handle. */
typedef struct warpcomb_turbo_process warpcomb_turbo_process;

/** Makes a HARQ process that has received nothing.
 * @return The process, or NULL if memory runs out.
 */
warpcomb_turbo_process* warpcomb_turbo_process_create(void);

/** Frees a HARQ process.
 * @param process One that no submitted subframe is using, or NULL.
 */
void warpcomb_turbo_process_destroy(warpcomb_turbo_process* process);

/** Gives the outcome of a process's latest reception.
 * @param process The process, or NULL.
 * @return Whether every CRC held, and the iterations of the slowest code block. Both are 0 before
 *   any reception, and for NULL.
 */
warpcomb_turbo_status warpcomb_turbo_process_status(const warpcomb_turbo_process* process);

/** Gives the status of a process's code blocks.
 * @param process The process, or NULL, which has none.
 * @param[out] status Gets that of the first `room` blocks. It may be NULL.
 * @param room The number of elements in `status`.
 * @return How many code blocks there are, which may be more than `room`.
 */
size_t warpcomb_turbo_process_code_blocks(const warpcomb_turbo_process* process,
                                          warpcomb_turbo_status* status, size_t room);

/** One transmission of one transport block. */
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

/** Adds each reception to its process, and decodes the code blocks that have yet to pass.
 * @param turbo The handle.
 * @param receptions Transport blocks of any sizes, in a list in host memory. If one is refused, no
 *   process changes.
 * @param count The number of receptions.
 * @return WARPCOMB_OK if all have passed, or else WARPCOMB_CRC_FAILED. WARPCOMB_ERROR if a
 *   reception lacks a process or shares one; if a transmission is not legal, or has another A than
 *   the block that it continues; if values are NaN or look like bits or probabilities; if a noise
 *   variance is out of range; or if `c_init` is 2^31 or more, or is given without `scrambled`.
 */
warpcomb_result warpcomb_turbo_receive_subframe(warpcomb_turbo* turbo,
                                                const warpcomb_turbo_reception* receptions,
                                                size_t count);

/** Begins what warpcomb_turbo_receive_subframe() does, and returns at once. warpcomb_turbo_wait()
 * gives the result. Until then the handle, the processes and the arrays are in use; the list is
 * not.
 * @param turbo The handle.
 * @param receptions As for warpcomb_turbo_receive_subframe().
 * @param count The number of receptions.
 * @return WARPCOMB_OK if the work has begun; or WARPCOMB_ERROR if `c_init` is given without
 *   `scrambled`. The other refusals of a reception come from warpcomb_turbo_wait().
 */
warpcomb_result warpcomb_turbo_submit_subframe(warpcomb_turbo* turbo,
                                               const warpcomb_turbo_reception* receptions,
                                               size_t count);

/** Tells whether warpcomb_turbo_wait() would return at once.
 * @param turbo The handle, or NULL.
 * @return 0 while a submitted subframe is being decoded, and otherwise 1.
 */
int warpcomb_turbo_is_done(const warpcomb_turbo* turbo);

/** Waits for the submitted subframe.
 * @param turbo The handle.
 * @return What warpcomb_turbo_receive_subframe() would have; or WARPCOMB_ERROR if none was
 *   submitted.
 */
warpcomb_result warpcomb_turbo_wait(warpcomb_turbo* turbo);

/* Single code blocks, packed and in host memory ------------------------------------------------ */

/** How the coded values of a block are laid out. */
typedef enum {
  WARPCOMB_STREAMS,     /**< 3K + 12 values: d0, then d1, then d2. */
  WARPCOMB_TRIPLETS,    /**< d0[0], d1[0], d2[0], d0[1], and so on, as OpenAirInterface has them. */
  WARPCOMB_CIRCULAR,    /**< The circular buffer with its NULLs, as bbdev has it: Kw values. */
  WARPCOMB_RATE_MATCHED /**< The E values that were sent. */
} warpcomb_turbo_format;

/** A code block, and the layout of its coded values. */
typedef struct {
  uint32_t k;
  warpcomb_crc crc;
  uint32_t filler; /**< F: its first bits are known to be 0. */
  warpcomb_turbo_format format;
  uint32_t coded_bits; /**< These three are for WARPCOMB_RATE_MATCHED: E, */
  uint32_t rv;
  uint32_t soft_buffer; /**< and Ncb, where 0 is the whole circular buffer. */
} warpcomb_turbo_code_block;

/** Counts a code block's coded values.
 * @param block Its size and format.
 * @return Their number; or 0 if `block` is NULL, its K or E is not legal, or its fields do not
 *   suit each other.
 */
size_t warpcomb_turbo_coded_size(const warpcomb_turbo_code_block* block);

/** Encodes one code block, and adds its CRC if it has one.
 * @param turbo A handle without `arrays_on_gpu`.
 * @param block Its size and format.
 * @param bytes K packed bits, less the 24 of any CRC.
 * @param[out] coded warpcomb_turbo_coded_size() packed bits. A NULL of the circular buffer is 0.
 * @return WARPCOMB_OK; or WARPCOMB_ERROR if the block is NULL or not legal, or the handle has
 *   `arrays_on_gpu`.
 */
warpcomb_result warpcomb_turbo_encode_code_block(warpcomb_turbo* turbo,
                                                 const warpcomb_turbo_code_block* block,
                                                 const uint8_t* bytes, uint8_t* coded);

/** What was received of one code block, and where its bits go. */
typedef struct {
  warpcomb_turbo_code_block block;
  const void* received; /**< Those at NULLs and filler are ignored. */
  warpcomb_soft_type type;
  uint8_t* bytes; /**< Gets all K bits, packed. */
  float* soft; /**< Unless NULL, gets their K a-posteriori values, in the input's sign and units. */
} warpcomb_turbo_code_block_reception;

/** Decodes code blocks of any sizes and formats together.
 * @param turbo A handle without `arrays_on_gpu`.
 * @param receptions Each has warpcomb_turbo_coded_size() soft bits, of any type but
 *   WARPCOMB_SYMBOLS.
 * @param count The number of receptions.
 * @param[out] status One for each reception, or NULL.
 * @return WARPCOMB_OK, or WARPCOMB_CRC_FAILED if any block's CRC fails. WARPCOMB_ERROR if a block
 *   is not legal, the soft bits hold NaN or look like bits or probabilities, or the handle has
 *   `arrays_on_gpu`.
 */
warpcomb_result warpcomb_turbo_decode_code_blocks(
    warpcomb_turbo* turbo, const warpcomb_turbo_code_block_reception* receptions, size_t count,
    warpcomb_turbo_status* status);

#ifdef __cplusplus
}
#endif
WARPCOMB_END_EXPORTS

#endif
