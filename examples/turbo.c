/* A receiver with HARQ. Two terminals share each subframe. The first transmission of the second is
 * too short to decode, and its retransmission completes it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpcomb/turbo.h>

enum { kTerminals = 2, kMaxBits = 20000 };

typedef struct {
  warpcomb_turbo_transmission grant;
  warpcomb_turbo_process* process;
  int16_t soft[kMaxBits];
  uint8_t sent[kMaxBits / 8];
  uint8_t payload[kMaxBits / 8];
} Terminal;

static warpcomb_result check(warpcomb_result result) {
  if (result != WARPCOMB_ERROR) return result;
  fprintf(stderr, "%s\n", warpcomb_turbo_error());
  exit(2);
}

/* Stands in for the sender, the air and the demapper. */
static void transmit(warpcomb_turbo* turbo, Terminal* terminal) {
  static uint8_t bits[kMaxBits], coded[kMaxBits];
  for (uint32_t i = 0; i < terminal->grant.payload_bits; ++i)
    bits[i] = terminal->sent[i / 8] >> (7 - i % 8) & 1;
  check(warpcomb_turbo_encode(turbo, &terminal->grant, bits, coded));
  for (uint32_t i = 0; i < terminal->grant.coded_bits; ++i)
    terminal->soft[i] = coded[i] ? -200 : 200;
}

int main(void) {
  static Terminal terminals[kTerminals] = {
      {.grant = {.payload_bits = 1000, .coded_bits = 2400, .qm = 2}},
      {.grant = {.payload_bits = 12960, .coded_bits = 10000, .qm = 4}}};
  warpcomb_turbo* turbo = warpcomb_turbo_create(NULL);
  if (turbo == NULL) check(WARPCOMB_ERROR);
  for (int i = 0; i < kTerminals; ++i) {
    terminals[i].process = warpcomb_turbo_process_create();
    for (int at = 0; at < kMaxBits / 8; ++at) terminals[i].sent[at] = (uint8_t)(at * at / 7 + i);
  }

  warpcomb_result result = WARPCOMB_CRC_FAILED;
  for (uint32_t rv = 0; rv < 4 && result != WARPCOMB_OK; rv += 2) {
    warpcomb_turbo_reception subframe[kTerminals];
    size_t count = 0;
    for (Terminal* t = terminals; t != terminals + kTerminals; ++t) {
      if (warpcomb_turbo_process_status(t->process).passed) continue;
      t->grant.rv = rv;
      transmit(turbo, t);
      subframe[count++] = (warpcomb_turbo_reception){.process = t->process,
                                                     .transmission = t->grant,
                                                     .received = t->soft,
                                                     .type = WARPCOMB_INT16,
                                                     .payload = t->payload,
                                                     .new_data = rv == 0};
    }
    check(warpcomb_turbo_submit_subframe(turbo, subframe, count));
    /* Here a stack would demodulate the next subframe. */
    result = check(warpcomb_turbo_wait(turbo));
    for (size_t i = 0; i < count; ++i) {
      printf("%u bits, rv %u: %s\n", subframe[i].transmission.payload_bits, rv,
             warpcomb_turbo_process_status(subframe[i].process).passed ? "ACK" : "NACK");
    }
  }

  int is_right = result == WARPCOMB_OK;
  for (Terminal* t = terminals; t != terminals + kTerminals; ++t) {
    is_right = is_right && memcmp(t->sent, t->payload, t->grant.payload_bits / 8) == 0;
    warpcomb_turbo_process_destroy(t->process);
  }
  warpcomb_turbo_destroy(turbo);
  return is_right ? 0 : 1;
}
