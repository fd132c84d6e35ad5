// Signs and verifies from C++. SPDX-License-Identifier: MIT
#include <asmloom_mldsa.h>

#include <array>
#include <iostream>
#include <vector>

int main() {
    std::array<uint8_t, ASMLOOM_MLDSA87_PUBLIC_KEY_BYTES> pk;
    std::array<uint8_t, ASMLOOM_MLDSA87_SECRET_KEY_BYTES> sk;
    std::array<uint8_t, ASMLOOM_MLDSA87_SIGNATURE_BYTES> sig;
    const std::vector<uint8_t> msg(1000, 'x');

    const bool failed =
        asmloom_mldsa87_keypair(pk.data(), sk.data()) ||
        asmloom_mldsa87_sign(sig.data(), msg.data(), msg.size(), nullptr, 0, sk.data()) ||
        asmloom_mldsa87_verify(sig.data(), sig.size(), msg.data(), msg.size(), nullptr, 0,
                               pk.data());
    asmloom_wipe(sk.data(), sk.size());
    std::cout << (failed ? "Failed" : "Signed and verified with ML-DSA-87") << '\n';
    return failed;
}
