/* HARQ: a transmission that is too short to decode, and a second that completes it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpcomb/turbo.h>

enum { kPayload = 1000, kCoded = 800 };

static warpcomb_result check(warpcomb_result result) {
  if (result != WARPCOMB_ERROR) return result;
  fprintf(stderr, "%s\n", warpcomb_turbo_error());
  exit(2);
}

int main(void) {
  warpcomb_turbo* turbo = warpcomb_turbo_create(NULL);
  if (turbo == NULL) check(WARPCOMB_ERROR);
  float* buffer = calloc(warpcomb_turbo_buffer_size(kPayload), sizeof *buffer);
  uint8_t sent[kPayload], coded[kCoded], payload[kPayload];
  int8_t soft[kCoded];
  for (int i = 0; i < kPayload; ++i) sent[i] = i * i % 7 % 2;

  warpcomb_result result = WARPCOMB_CRC_FAILED;
  for (uint32_t rv = 0; rv < 4 && result != WARPCOMB_OK; rv += 2) {
    const warpcomb_turbo_transmission transmission = {
        .payload_bits = kPayload, .coded_bits = kCoded, .qm = 2, .layers = 1, .rv = rv};
    check(warpcomb_turbo_encode(turbo, &transmission, sent, coded));
    for (int i = 0; i < kCoded; ++i) soft[i] = coded[i] ? -20 : 20;
    result = check(
        warpcomb_turbo_receive(turbo, &transmission, soft, WARPCOMB_INT8, buffer, payload, NULL));
    printf("rv %u: %s\n", rv, result == WARPCOMB_OK ? "ACK" : "NACK");
  }
  free(buffer);
  warpcomb_turbo_destroy(turbo);
  return result == WARPCOMB_OK && memcmp(sent, payload, kPayload) == 0 ? 0 : 1;
}
