//! Bundles the three peers in one static library, and gives libcrux a C interface.

// Only their C code is wanted: the harness calls it directly.
extern crate aws_lc_sys;
extern crate pqcrypto_mldsa;
extern crate pqcrypto_mlkem;

mod mlkem;

use core::mem::{offset_of, size_of};
use core::slice::from_raw_parts;

// Keys and signatures arrive as libcrux's own types, which wrap byte arrays, so nothing is copied.
macro_rules! c_interface {
    ($set:ident, $pair:ident, $sk:ident, $pk:ident, $sig:ident,
     $keygen:ident, $sign:ident, $verify:ident) => {
        mod $set {
            use super::*;
            use libcrux_ml_dsa::$set::{avx2, $pair, $pk, $sig, $sk};

            const _: () = assert!(offset_of!($pair, signing_key) == 0);
            const _: () = assert!(offset_of!($pair, verification_key) == size_of::<$sk>());

            #[no_mangle]
            unsafe extern "C" fn $keygen(sk_then_pk: *mut $pair, seed: &[u8; 32]) {
                sk_then_pk.write(avx2::generate_key_pair(*seed));
            }

            #[no_mangle]
            unsafe extern "C" fn $sign(
                sig: &mut $sig,
                msg: *const u8,
                msg_len: usize,
                rnd: &[u8; 32],
                sk: *const u8,
            ) -> bool {
                // sign_mut takes a bare array in one set and the wrapper in the others.
                let sk = &*sk.cast();
                let msg = from_raw_parts(msg, msg_len);
                avx2::sign_mut(sk, msg, &[], *rnd, sig.as_ref_mut()).is_ok()
            }

            #[no_mangle]
            unsafe extern "C" fn $verify(
                sig: &$sig,
                msg: *const u8,
                msg_len: usize,
                pk: &$pk,
            ) -> bool {
                avx2::verify(pk, from_raw_parts(msg, msg_len), &[], sig).is_ok()
            }
        }
    };
}

c_interface! {
    ml_dsa_44, MLDSA44KeyPair, MLDSA44SigningKey, MLDSA44VerificationKey, MLDSA44Signature,
    libcrux_44_keygen, libcrux_44_sign, libcrux_44_verify
}
c_interface! {
    ml_dsa_65, MLDSA65KeyPair, MLDSA65SigningKey, MLDSA65VerificationKey, MLDSA65Signature,
    libcrux_65_keygen, libcrux_65_sign, libcrux_65_verify
}
c_interface! {
    ml_dsa_87, MLDSA87KeyPair, MLDSA87SigningKey, MLDSA87VerificationKey, MLDSA87Signature,
    libcrux_87_keygen, libcrux_87_sign, libcrux_87_verify
}
