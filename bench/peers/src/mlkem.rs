//! libcrux's ML-KEM, with the checks of its keys that FIPS 203 asks for.

macro_rules! c_interface {
    ($set:ident, $sk:ident, $pk:ident, $ct:ident, $keygen:ident, $encaps:ident, $decaps:ident) => {
        mod $set {
            use libcrux_ml_kem::$set::{avx2, $ct, $pk, $sk};

            #[no_mangle]
            unsafe extern "C" fn $keygen(ek: *mut $pk, dk: *mut $sk, seed: &[u8; 64]) {
                let (secret, public) = avx2::generate_key_pair(*seed).into_parts();
                ek.write(public);
                dk.write(secret);
            }

            #[no_mangle]
            extern "C" fn $encaps(ct: &mut $ct, ss: &mut [u8; 32], m: &[u8; 32], ek: &$pk) -> bool {
                (*ct, *ss) = avx2::encapsulate(ek, *m);
                avx2::validate_public_key(ek)
            }

            #[no_mangle]
            extern "C" fn $decaps(ss: &mut [u8; 32], ct: &$ct, dk: &$sk) -> bool {
                *ss = avx2::decapsulate(dk, ct);
                avx2::validate_private_key(dk, ct)
            }
        }
    };
}

c_interface! {
    mlkem512, MlKem512PrivateKey, MlKem512PublicKey, MlKem512Ciphertext,
    libcrux_512_keygen, libcrux_512_encaps, libcrux_512_decaps
}
c_interface! {
    mlkem768, MlKem768PrivateKey, MlKem768PublicKey, MlKem768Ciphertext,
    libcrux_768_keygen, libcrux_768_encaps, libcrux_768_decaps
}
c_interface! {
    mlkem1024, MlKem1024PrivateKey, MlKem1024PublicKey, MlKem1024Ciphertext,
    libcrux_1024_keygen, libcrux_1024_encaps, libcrux_1024_decaps
}
